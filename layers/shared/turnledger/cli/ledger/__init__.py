"""The commands for flows, decisions and kontasks."""
