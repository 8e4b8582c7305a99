"""The results of Martin (2011), computed afresh and judged against the printed ones."""
