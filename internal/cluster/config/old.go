package config

import "strings"

// ExplainRefusal is Explain for a caller that has not moved to the route package.
func ExplainRefusal(reason, identity string) (why string, isOutsider bool) {
	if theirs, found := strings.CutPrefix(reason, "other job"); found {
		return explainDifference(theirs, identity), true
	}
	return reason, reason == "wrong key" || reason == "no key"
}
