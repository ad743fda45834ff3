"""Whole programs that a study defines: their commands, their files and the tools that they use."""
