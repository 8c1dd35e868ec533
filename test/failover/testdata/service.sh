#!/bin/sh
# The service of a story. It lists its starts, and runs until it is stopped.
echo "$$" >service.pid
echo "$RING_SELF" >>starts
exec sleep 1000
