"""From files to rows of text. Nothing here knows what the rows mean."""
