"""report.html: its templates, styles and scripts, and the data that the scripts read."""
