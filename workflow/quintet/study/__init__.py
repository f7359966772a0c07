"""What the Snakefile needs: settings, file names, resources. Imports nothing heavy."""
