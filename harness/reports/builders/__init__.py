"""What each command contributes to the report document: its headline, its figures and its cases."""
