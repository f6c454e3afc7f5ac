"""What a report is made of: its default recipe, its page, its folder and its result."""
