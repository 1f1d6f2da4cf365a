"""The report: its tables, text and figures, and the formats that it is written in."""
