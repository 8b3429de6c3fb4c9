"""Following PowerShell, so that its commands meet the same rules as those of bash."""
