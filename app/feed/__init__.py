"""The live feed of calls, through Redis so that it crosses processes."""
