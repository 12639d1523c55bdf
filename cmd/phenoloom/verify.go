package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/schema"
)

type verifyFlags struct {
	runFlags
	lock string
}

func (a *app) newVerifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify STUDY",
		Short: "Compute a study again, and compare every byte with its lock",
		Long: `Verify computes every step without the cache, and compares the results with the lock. If they differ,
it names the first step that does and the cause, and exits with 3. It leaves no file behind.`,
		Args: requireArgCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.verify(cmd, args[0], &f) },
	}
	f.register(cmd)
	f.registerComputeFlags(cmd)
	cmd.Flags().StringVar(&f.lock, "lock", "", "the lock `file` (default the one next to the study)")
	cmd.Flags().StringVar(&f.options.Cache, "scratch", "", "the `directory` that holds a cache while verify runs (default the study's)")
	return cmd
}

func (a *app) verify(cmd *cobra.Command, study string, f *verifyFlags) error {
	if _, err := schema.StatFile(study); err != nil {
		return err
	}
	path := resolveLockPath(cmp.Or(f.lock, lock.DefaultPath(study)))
	if _, err := os.Stat(path); f.lock == "" && errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("there is no lock %s; a complete run writes it, and --lock names another", path)
	}
	recorded, err := lock.Read(path)
	if err != nil {
		return err
	}
	return a.executePlan(cmd, study, &f.runFlags, func(plan *engine.Plan, stopProgress func()) error {
		v, err := plan.Verify(cmd.Context(), recorded, f.options)
		if stopProgress(); errors.Is(err, engine.ErrScratch) {
			return fmt.Errorf("%w; name a writable directory with --scratch", err)
		} else if err != nil {
			return &exitError{exitFailed, err}
		}
		if v.RunErr != nil {
			a.printWarningsAndErrors(v.Steps)
		}
		switch err := a.printVerification(path, v); {
		case err == nil && v.Differs():
			return &exitError{code: exitDiffers}
		case err != nil || v.RunErr != nil:
			return &exitError{exitFailed, err}
		}
		return nil
	})
}

type verifyJSON struct {
	Lock        string `json:"lock"`
	Explanation string `json:"explanation,omitempty"`
	diffJSON
}

func (a *app) printVerification(path string, v *engine.Verification) error {
	first := v.Differences.FindRootCause()
	if a.json {
		return a.printJSON(verifyJSON{path, v.ExplainCause(), newDiffJSON(v.Recorded, v.Recomputed, v.Differences)})
	}
	var b strings.Builder
	if first == nil {
		for _, d := range v.Differences {
			b.WriteString(formatDifference(d) + "\n")
		}
		fmt.Fprintf(&b, "Verified: every step gives the bytes that %s records (%d of %[2]d).\n", path, len(v.Recomputed.Steps))
	} else {
		fmt.Fprintf(&b, "%s\nNot verified: the first step that differs from %s is %s.\nCause: %s.\n", formatDifference(first), path, first.Step, v.ExplainCause())
		var others []string
		for _, d := range v.Differences {
			if d != first && d.Cause != lock.NoEffect {
				others = append(others, d.Step)
			}
		}
		if others != nil {
			fmt.Fprintf(&b, "Other steps that differ, or cannot be compared: %s.\n", strings.Join(others, ", "))
		}
	}
	_, err := fmt.Fprint(a.stdout, sanitize(b.String()))
	return err
}
