package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/engine/executor/slurm"
	"github.com/phenoloom/phenoloom/schema"
)

// clusterFlags select where tasks are computed.
type clusterFlags struct {
	executor, profile string
	overrides         slurm.Profile
}

// slurmFlags lists the flags that require --executor slurm.
var slurmFlags = []string{"profile", "partition", "account", "time", "job-memory", "cpus", "sbatch", "shared"}

func (f *clusterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.executor, "executor", "local", "where tasks are computed: local or slurm")
	flags.StringVar(&f.profile, "profile", "", "slurm: a YAML `file` of settings, which these flags override")
	flags.StringVar(&f.overrides.Partition, "partition", "", "slurm: the partition")
	flags.StringVar(&f.overrides.Account, "account", "", "slurm: the account")
	flags.StringVar(&f.overrides.Time, "time", "", "slurm: the time `limit` of an element, such as 2:00:00")
	flags.StringVar(&f.overrides.Memory, "job-memory", "", "slurm: the memory of an element, a `size` such as 8G")
	flags.IntVar(&f.overrides.CPUs, "cpus", 0, "slurm: the cores of an element (default 1)")
	flags.StringArrayVar(&f.overrides.Options, "sbatch", nil, "slurm: one more `argument` of sbatch, such as --qos=long; may be repeated")
	flags.StringVar(&f.overrides.Dir, "shared", "", "slurm: a `directory` that the nodes share (default .phenoloom-slurm next to the study)")
}

// loadProfile returns the profile, overridden by the flags, or nil for a local run.
func (f *clusterFlags) loadProfile(cmd *cobra.Command, study string) (*slurm.Profile, error) {
	if f.executor != "local" && f.executor != "slurm" {
		return nil, fmt.Errorf("--executor must be local or slurm, not %q", f.executor)
	}
	if f.executor == "local" {
		for _, name := range slurmFlags {
			if cmd.Flags().Changed(name) {
				return nil, fmt.Errorf("--%s requires --executor slurm", name)
			}
		}
		return nil, nil
	}
	p := new(slurm.Profile)
	if err := schema.ReadSettings(f.profile, p); err != nil {
		return nil, err
	}
	if p.Dir != "" && !filepath.IsAbs(p.Dir) {
		p.Dir = filepath.Join(filepath.Dir(f.profile), p.Dir)
	}
	g := &f.overrides
	p.Partition, p.Account = cmp.Or(g.Partition, p.Partition), cmp.Or(g.Account, p.Account)
	p.Time, p.Memory, p.CPUs = cmp.Or(g.Time, p.Time), cmp.Or(g.Memory, p.Memory), cmp.Or(g.CPUs, p.CPUs)
	p.Options, p.Dir = append(p.Options, g.Options...), cmp.Or(g.Dir, p.Dir, filepath.Join(filepath.Dir(study), ".phenoloom-slurm"))
	return p, p.Validate()
}

// openExecutor sets options.Executor if profile is not nil. The caller calls closeExecutor after closing the cache.
func (a *app) openExecutor(ctx context.Context, profile *slurm.Profile, options *engine.Options, d display) (closeExecutor func(complete bool), err error) {
	if profile == nil {
		return func(bool) {}, nil
	}
	executor, err := slurm.Open(ctx, *profile, d.printNotice)
	if err != nil {
		return nil, err
	}
	options.Executor = executor
	return func(complete bool) {
		if err := executor.Close(complete); err != nil {
			fmt.Fprintln(a.stderr, "phenoloom:", sanitize(err.Error()))
		}
	}, nil
}

func (a *app) newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "worker", Short: "Compute one element of a job array", Hidden: true, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := slurm.RunWorker(cmd.Context(), a.engine.Stages(), args); err != nil {
				return &exitError{exitFailed, err}
			}
			return nil
		},
	}
}
