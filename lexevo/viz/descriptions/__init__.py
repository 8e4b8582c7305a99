"""Plain words for a simulation, which the reports and the dashboard share.

Settings and events may be objects, or their JSON records from run.json, so that a run can be
described when its files and code are gone. Nothing here imports Matplotlib.
"""
