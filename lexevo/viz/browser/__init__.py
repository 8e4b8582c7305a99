"""What the dashboard and a report's film both draw in the browser."""
