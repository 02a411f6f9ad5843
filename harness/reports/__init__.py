"""Reports. One versioned JSON document is built from a command's outcome; HTML, JUnit XML and Markdown come from it."""
