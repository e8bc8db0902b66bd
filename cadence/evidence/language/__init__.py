"""What the proof asks of a programming language, and the rules that hold for every one."""
