"""Judges decide whether a finding and a known defect are the same issue."""
