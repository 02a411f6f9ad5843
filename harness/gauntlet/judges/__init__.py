"""What the rules cannot know, because it takes knowing the script. Each is a function from Evidence to Findings."""
