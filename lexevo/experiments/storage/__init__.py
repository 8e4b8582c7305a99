"""Keep results, in a folder or in memory."""
