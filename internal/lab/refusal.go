//go:build linux

package lab

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// The kernel gives the same few errors for many kinds of refusal. These functions
// look at the system to find the one that applies.

func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) // a kernel may lack it
	return strings.TrimSpace(string(value))
}

func isDenied(err error) bool { return errors.Is(err, fs.ErrPermission) }

// explainNamespaces says why a process with a new user namespace did not start.
func explainNamespaces(err error) error {
	const forbidden = "this system does not let you use user namespaces, which the hosts are made of"
	status, _ := os.ReadFile("/proc/self/status")
	switch {
	case errors.Is(err, unix.ENOSPC) && sysctl("user.max_user_namespaces") == "0":
		return errors.New(forbidden + "\nhint: ask its administrator for the sysctl user.max_user_namespaces=10000")
	case errors.Is(err, unix.EINVAL):
		return errors.New("this kernel was built without the namespaces that the hosts are made of")
	case !isDenied(err):
		return explainLimit(err)
	case sysctl("kernel.unprivileged_userns_clone") == "0":
		return errors.New(forbidden + "\nhint: ask its administrator for the sysctl kernel.unprivileged_userns_clone=1")
	case bytes.Contains(status, []byte("\nSeccomp:\t2")):
		return errors.New(forbidden + ": a seccomp filter forbids them, as in a container\nhint: a Docker container needs --privileged")
	case sysctl(appArmorSetting) == "1":
		return explainPowerless(err)
	default:
		return fmt.Errorf("%s (%w)\nhint: a chroot has this effect, and so can a security module", forbidden, err)
	}
}

// explainLimit names the limit on namespaces that a new process has met, if it has.
func explainLimit(err error) error {
	if !errors.Is(err, unix.ENOSPC) {
		return err
	}
	for _, kind := range []string{"net", "mnt", "pid", "uts", "ipc"} {
		name := "user.max_" + kind + "_namespaces"
		if sysctl(name) == "0" {
			return fmt.Errorf("this system allows no %s namespaces\nhint: ask its administrator for the sysctl %s=10000", kind, name)
		}
	}
	return errors.New("this system allows no more namespaces\nhint: the sysctls user.max_*_namespaces set the limits")
}

const appArmorSetting = "kernel.apparmor_restrict_unprivileged_userns"

// explainPowerless says why the lab may not do as it likes in its own namespaces.
func explainPowerless(err error) error {
	switch {
	case errors.Is(err, unix.EROFS):
		return errors.New("/proc/sys is read-only here, as in a container, so the lab cannot set up its network\nhint: a Docker container needs --privileged")
	case !isDenied(err):
		return err
	case sysctl(appArmorSetting) == "1":
		return errors.New("AppArmor gives user namespaces no powers here\nhint: ask the administrator for the sysctl " + appArmorSetting + "=0")
	default:
		return fmt.Errorf("%w\nhint: a security module or a container's profile forbids this; a Docker container needs --privileged", err)
	}
}

// explainProc says why the lab may not mount a /proc. The kernel refuses one that
// would show what the present one has covered.
func explainProc(err error) error {
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(mounts)) {
		place := strings.Fields(line)[1]
		if isDenied(err) && strings.HasPrefix(place, "/proc/") && place != "/proc/sys/fs/binfmt_misc" {
			return fmt.Errorf(`%s is masked here, as in a container, so the kernel refuses the hosts a /proc of their own
hint: a Docker container needs --privileged, and Podman --security-opt unmask=ALL`, place)
		}
	}
	return explainPowerless(err)
}
