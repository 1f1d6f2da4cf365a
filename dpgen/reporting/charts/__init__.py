"""The charts of a report. Each is drawn only when it is asked for."""
