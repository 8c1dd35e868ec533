package sock

import "time"

// Retry calls attempt until it succeeds, quickly at first and then at most
// longest apart. It gives up only when an attempt that began after patience
// ran out has failed, so whatever was listening by then is reached.
func Retry(patience, longest time.Duration, attempt func() error) error {
	end := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, longest) {
		last := !time.Now().Before(end)
		err := attempt()
		if err == nil || last {
			return err
		}
		time.Sleep(min(pause, time.Until(end)))
	}
}
