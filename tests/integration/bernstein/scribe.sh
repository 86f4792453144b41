#!/usr/bin/env bash
# An agent that writes the note named in ~/note, and then replies as scripted.
echo 'A note.' >".waypost/notes/$(<~/note)"
exec scripted "$@"
