package text

import "strings"

// IsHostName reports whether s is labels of letters, digits, - and _, joined by
// dots. Such a name is inert in a shell, a file name and a list on the wire.
// Several labels of digits alone are a mistyped address, not a name.
func IsHostName(s string) bool {
	for label := range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
		if label == "" || label[0] == '-' || strings.ContainsFunc(label, foreign) {
			return false
		}
	}
	return !strings.Contains(s, ".") || strings.Trim(s, ".0123456789") != ""
}

func foreign(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
}
