"""The release number, which the package and the plugin take from here."""

VERSION = "0.1.0"
