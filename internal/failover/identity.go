package failover

import (
	"strings"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/route"
)

// protocolWord ends the identity that ringcat compares. The rest is only the job,
// because nodes files differ during apply and a witness has no command.
const protocolWord = "failover=2"

func identityOf(job string) string { return strings.TrimSpace(job + " " + protocolWord) }

// isOfVersion1 reports whether a peer that refused is a ringlead of that version.
func isOfVersion1(failure route.Failure) bool {
	return failure.Cause == route.OtherJob && strings.Contains(failure.Detail, " algorithm=failover ")
}

// explain puts a failure in a user's words.
func explain(cfg *config.Config, failure route.Failure) string {
	if isOfVersion1(failure) {
		return "it runs an older version of ringlead\nhint: upgrade every host"
	}
	if failure.Cause == route.NotAllowed {
		return "it has no key, and so hears only its members' addresses\n" +
			"hint: if this node is new, list it in nodes on a member and type ringlead apply there; if not, give every host --allow-any"
	}
	if failure.Cause == route.OtherJob {
		failure.Detail = strings.TrimSuffix(failure.Detail, protocolWord)
	}
	return config.Explain(failure, cfg.Job, cfg.KeyFile)
}
