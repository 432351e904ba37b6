"""Find concepts in clinical text, and what the text asserts of each."""
