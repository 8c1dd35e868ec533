#!/bin/sh
# The mistake: the rumour never crosses the network.
echo "heard $(cat rumour)"
