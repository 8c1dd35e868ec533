package lines

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"ringcat/internal/common/route"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

const longestNotice = 64

// notice is the line with which a listener tells a caller why it is about to be
// reset, where no handshake can. The cause is the one that the caller reports.
func notice(cause route.Cause) string { return "ringcat: refused: " + string(cause) + "\n" }

// tell ignores a failure: a caller that has gone needs no reason.
func tell(caller net.Conn, cause route.Cause) { _, _ = io.WriteString(caller, notice(cause)) }

// awaitFirstByte gives a caller a moment to finish connecting. Were it reset
// before that, it would never read its notice.
func awaitFirstByte(caller net.Conn) {
	const moment = 250 * time.Millisecond
	_ = caller.SetReadDeadline(time.Now().Add(moment))
	_, _ = caller.Read(make([]byte, 1))
}

// noticeIn returns the failure that a listener's first bytes give notice of, or nil.
func noticeIn(first []byte) error {
	for _, cause := range []route.Cause{route.NoKey, route.KeyWanted, route.NotAllowed} {
		if string(first) == notice(cause) {
			return route.Failure{Cause: cause}
		}
	}
	return nil
}

// looksLikeLine tells the first bytes of a plain peer from those of a scanner, a
// web browser and the like: they are text, and no more than one line.
func looksLikeLine(first []byte) bool {
	line := string(bytes.TrimRight(first, "\r\n"))
	return utf8.ValidString(line) && !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

// callerFailure is the refusal of a caller whose handshake failed, if it is one.
func callerFailure(err error) (route.Failure, bool) {
	if plain, isPlain := errors.AsType[*secure.PlainPeerError](err); isPlain && !looksLikeLine(plain.First) {
		return route.Failure{Cause: route.Junk}, true
	}
	return errors.AsType[route.Failure](err)
}

// deliveryFailure gives an attempt's error its fixed words.
func deliveryFailure(err error) route.Failure {
	if plain, isPlain := errors.AsType[*secure.PlainPeerError](err); isPlain {
		// A listener for lines never speaks first, except to give notice.
		if err = noticeIn(plain.First); err == nil {
			return route.Failure{Cause: route.Junk}
		}
	}
	if failure, isFailure := errors.AsType[route.Failure](err); isFailure {
		return failure
	}
	lookup, isLookup := errors.AsType[sock.LookupError](err)
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch {
	case err == secure.ErrHungUp: // as a plain nc does, once it has its line
		return route.Failure{Cause: route.NoKey}
	case isLookup && lookup == sock.ErrNoAnswer:
		return route.Failure{Cause: route.LookUpTooSlow}
	case isLookup:
		return route.Failure{Cause: route.NameNotFound}
	case errno == syscall.ECONNREFUSED:
		return route.Failure{Cause: route.NotListening}
	case errno == syscall.ECONNRESET, errno == syscall.EPIPE, errors.Is(err, secure.ErrCut):
		return route.Failure{Cause: route.Reset}
	case errno == syscall.EHOSTUNREACH, errno == syscall.ENETUNREACH, errno == syscall.EHOSTDOWN, errno == syscall.ENETDOWN:
		return route.Failure{Cause: route.Unreachable, Detail: errno.Error()}
	case sock.TimedOut(err):
		return route.Failure{Cause: route.TimedOut}
	case isErrno:
		return route.Failure{Cause: route.SystemError, Detail: errno.Error()}
	}
	return route.Failure{Cause: route.SystemError, Detail: err.Error()}
}
