"""What speakers speak: word classes, constraints and the source of coinages."""
