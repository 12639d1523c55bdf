package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages/data"
)

func (a *app) newPlanCommand() *cobra.Command {
	var f studyFlags
	cmd := &cobra.Command{
		Use:   "plan STUDY",
		Short: "Show what is cached, what will run and why, and what may run",
		Long: `Plan computes nothing. A step "may run" if it depends on one that will: it runs only if the
content that it reads from that step changes.`,
		Args: requireArgCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.dryRun(cmd, args[0], &f)
			if err != nil {
				return err
			}
			return errors.Join(a.printPlan(result), result.Close())
		},
	}
	f.registerCache(cmd)
	f.registerConsent(cmd)
	return cmd
}

func (a *app) printPlan(result *engine.Result) error {
	if a.json {
		return a.printJSON(newRunJSON(result))
	}
	var names, stages, statuses, reasons []string
	for _, s := range result.Steps {
		if s.Stage == "" {
			continue
		}
		rerunReasons := slices.Clip(s.RerunReasons)
		if t := &s.Tasks[0]; t.Reason != "" && !s.IsSwept() {
			rerunReasons = append(rerunReasons, t.Reason)
		}
		names, stages = append(names, s.Name), append(stages, s.Stage)
		statuses, reasons = append(statuses, s.FormatStatus()), append(reasons, strings.Join(rerunReasons, "; "))
	}
	_, err := fmt.Fprint(a.stdout, formatTable([]*data.Column{
		data.Texts("step", names), data.Texts("stage", stages), data.Texts("status", statuses), data.Texts("why", reasons),
	}, 0))
	return err
}
