package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/engine/lock"
)

type runFlags struct {
	studyFlags
	cluster clusterFlags
	memory  string
}

// registerComputeFlags adds the flags of every command that computes.
func (f *runFlags) registerComputeFlags(cmd *cobra.Command) {
	f.registerBudgetFlags(cmd)
	f.cluster.register(cmd)
	f.registerConsent(cmd)
}

func (a *app) newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run STUDY [STEP...]",
		Short: "Compute what is not cached, and write its results",
		Long: `Run computes the steps that are not cached, and writes the results. With step names, it runs only
those and their dependencies. A step that fails stops only what depends on it.`,
		Args: requireArgCount(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.options.Steps = args[1:]
			return a.run(cmd, args[0], &f)
		},
	}
	f.registerCache(cmd)
	f.registerComputeFlags(cmd)
	cmd.Flags().StringVar(&f.options.Out, "out", "", "the output `directory` (default results, next to the study)")
	cmd.Flags().BoolVar(&f.options.Parquet, "parquet", false, "write the steps' tables as Parquet, not CSV")
	cmd.Flags().BoolVar(&f.options.FailFast, "fail-fast", false, "stop at the first failure")
	return cmd
}

func (a *app) run(cmd *cobra.Command, study string, f *runFlags) error {
	startTime := time.Now()
	return a.executePlan(cmd, study, f, func(plan *engine.Plan, stopProgress func()) error {
		result, err := plan.Run(cmd.Context(), f.options)
		if stopProgress(); err != nil {
			return &exitError{exitFailed, err}
		}
		err = errors.Join(a.reportLockUpdate(result), a.printResult(result, time.Since(startTime)), result.Close())
		if err != nil || result.Err() != nil {
			return &exitError{exitFailed, err}
		}
		return nil
	})
}

// executePlan loads a study, completes f.options from the flags, and calls execute. That calls stopProgress before it prints.
func (a *app) executePlan(cmd *cobra.Command, study string, f *runFlags, execute func(plan *engine.Plan, stopProgress func()) error) (err error) {
	if err := f.applyBudget(); err != nil {
		return err
	}
	profile, err := f.cluster.loadProfile(cmd, study)
	if err != nil {
		return err
	}
	plan, err := a.engine.Load(study, f.overrides)
	if err != nil {
		return err
	}
	steps, err := plan.SelectSteps(f.options)
	if err != nil {
		return err
	}
	progress := a.newProgressTracker(steps)
	f.options.Observe, f.options.Logger = progress.observe, a.newLogger()
	closeExecutor, err := a.openExecutor(cmd.Context(), profile, &f.options, progress.display)
	if err != nil {
		progress.close()
		return &exitError{exitFailed, err}
	}
	defer func() { closeExecutor(err == nil) }()
	return execute(plan, progress.close)
}

// reportLockUpdate returns the error of writing the study's lock, unless the study's directory is read-only.
func (a *app) reportLockUpdate(result *engine.Result) error {
	update := result.LockUpdate
	if update.FirstChangedStep != "" && !a.json {
		fmt.Fprintf(a.stderr, "Updated %s: the first step that differs is %s\n", sanitize(update.Path), sanitize(update.FirstChangedStep))
	}
	if update.IsReadOnly() {
		fmt.Fprintf(a.stderr, "warning: %s; the lock of this run is %s\n", sanitize(update.Err.Error()), filepath.Join(result.Out, lock.RunFileName))
		return nil
	}
	return update.Err
}

func (a *app) printResult(result *engine.Result, elapsed time.Duration) error {
	if a.json {
		return a.printJSON(newRunJSON(result))
	}
	steps := slices.DeleteFunc(slices.Clone(result.Steps), func(s *engine.StepResult) bool { return s.Excluded })
	a.printFindings(result.Findings)
	if result.Summary != "" {
		fmt.Fprintln(a.stdout, sanitize(result.Summary))
	}
	a.printWarningsAndErrors(steps)
	computed, cached := 0, 0
	for _, s := range steps {
		if s.Stage != "" {
			computed, cached = computed+s.Count(engine.Computed), cached+s.Count(engine.Cached)
		}
	}
	outcome := "Done"
	if result.Err() != nil {
		outcome = "Failed"
	}
	_, err := fmt.Fprintf(a.stdout, "%s in %s: %d computed, %d cached. Results are in %s\n",
		outcome, elapsed.Round(time.Millisecond), computed, cached, result.Out)
	return err
}
