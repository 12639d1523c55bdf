package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/engine"
)

// studyFlags are the flags of every command that takes a study.
type studyFlags struct {
	overrides engine.Overrides
	options   engine.Options
}

func (f *studyFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.overrides.Set, "set", nil, "override a param, as `name=value`; may be repeated")
	cmd.Flags().StringVar(&f.overrides.File, "params", "", "override params from a YAML `file`")
}

func (f *studyFlags) registerCache(cmd *cobra.Command) {
	f.register(cmd)
	cmd.Flags().StringVar(&f.options.Cache, "cache", "", "the cache `directory` (default .phenoloom next to the study)")
}

func (f *studyFlags) registerConsent(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.options.AllowScripts, "allow-scripts", false, "allow the study's scripts and SQL queries, which have all of your permissions")
}

// dryRun loads a study and looks up its tasks in the cache.
func (a *app) dryRun(cmd *cobra.Command, path string, f *studyFlags) (*engine.Result, error) {
	plan, err := a.engine.Load(path, f.overrides)
	if err != nil {
		return nil, err
	}
	f.options.Logger = a.newLogger()
	result, err := plan.DryRun(cmd.Context(), f.options)
	if err != nil {
		return nil, &exitError{exitFailed, err}
	}
	return result, nil
}

// requireArgCount accepts minCount to maxCount arguments (no maximum if maxCount is negative), and otherwise returns the usage.
func requireArgCount(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < minCount || maxCount >= 0 && len(args) > maxCount {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}
