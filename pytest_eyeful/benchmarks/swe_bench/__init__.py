"""SWE-bench Verified, with each task's fix taken out again."""
