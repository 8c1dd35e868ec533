#!/bin/sh
# Write ca.pem, an authority's certificate, and for these servers NAME.pem and NAME.key:
#
#   good       localhost, signed by ca
#   expired    the same, until yesterday
#   misnamed   another.test, signed by ca
#   oldstyle   signed by ca, with localhost as its common name and no list of names
#   untrusted  localhost, signed by itself
set -eu

request() { openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "$@"; }

# signed FILE COMMON_NAME EXTENSION DAYS
signed() {
	request -subj "/CN=$2" -addext "$3" -keyout "$1.key" |
		openssl x509 -req -CA ca.pem -CAkey ca.key -copy_extensions copy -days "$4" -out "$1.pem"
}

request -x509 -subj '/CN=test authority' -keyout ca.key -out ca.pem
request -x509 -subj /CN=untrusted -addext subjectAltName=DNS:localhost -keyout untrusted.key -out untrusted.pem
signed good good subjectAltName=DNS:localhost 1
signed expired expired subjectAltName=DNS:localhost -1
signed misnamed localhost subjectAltName=DNS:another.test 1
signed oldstyle localhost basicConstraints=CA:FALSE 1
