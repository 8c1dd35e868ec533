//go:build linux

package lab

import (
	"errors"
	"regexp"
	"sync/atomic"
	"time"

	"ringcat/internal/lab/network"
)

// setUp makes the network and the files, so that hosts can be started.
func (r *router) setUp() (err error) {
	hosts := r.plan.Hosts
	r.steps, r.result.Conditions = r.plan.Steps, r.plan.Conditions
	r.boots, r.speakers = make([]*boot, len(hosts)), make([]atomic.Pointer[boot], len(hosts))
	if r.plan.Sandbox != nil {
		r.limits = limitsFor(hosts)
	}
	if r.plan.Until != "" {
		r.until, err = regexp.Compile(r.plan.Until)
		if err != nil {
			return err
		}
	}
	intakeOpened := make(chan error, 1)
	go func() { intakeOpened <- r.openIntake() }()

	err = keepMountsPrivate()
	if err != nil {
		return explainPowerless(err)
	}
	err = mountProc("/proc")
	if err != nil {
		return explainProc(err)
	}
	r.network, err = network.Build(addresses(hosts))
	if err != nil {
		return explainPowerless(err)
	}
	if r.plan.Sandbox != nil {
		r.layout, err = r.plan.Sandbox.build(r.plan)
	} else {
		r.layout, err = shareMachine(r.plan)
	}
	if err != nil {
		return err
	}
	err = errors.Join(mountTerminals(), r.watch(), <-intakeOpened)
	if err != nil {
		return err
	}
	r.carrier.Conditions = r.plan.Conditions
	err = r.carrier.Start(r.network)
	r.began = time.Now()
	return err
}
