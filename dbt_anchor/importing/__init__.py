"""The command `import`: from an Anchor Modeler file to rows of the sheet."""
