package sock

import "time"

// Retry calls attempt until that is done, quickly at first and then at most
// longest apart. It gives up only when an attempt that began after patience
// ran out has failed, so whatever was listening by then is reached.
func Retry(patience, longest time.Duration, attempt func() (done bool)) {
	end := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, longest) {
		last := !time.Now().Before(end)
		if attempt() || last {
			return
		}
		time.Sleep(min(pause, time.Until(end)))
	}
}
