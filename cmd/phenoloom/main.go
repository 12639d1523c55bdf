// Phenoloom checks and runs clinical phenotyping studies that are written as YAML.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom"
	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/internal/version"
	"github.com/phenoloom/phenoloom/schema"
)

// Exit codes.
const (
	exitFailed      = 1   // a step or an expectation failed
	exitUsage       = 2   // the study or the command line is invalid
	exitDiffers     = 3   // a run differs from its lock
	exitInterrupted = 130 // as shells report Ctrl-C
)

// An exitError is an error with an exit code. Any other error exits with exitUsage.
// If err is nil, the command has already printed its message.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// An app holds the state that all commands share.
type app struct {
	engine         *engine.Engine
	stdout, stderr io.Writer
	json           bool
	logLevel       zerolog.Level
}

func newApp() *app {
	return &app{engine: phenoloom.New(), stdout: os.Stdout, stderr: os.Stderr, logLevel: zerolog.InfoLevel}
}

func main() { os.Exit(newApp().execute()) }

// execute runs the command line, and returns the exit code.
func (a *app) execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C terminates the process immediately
	return a.reportError(a.newRootCommand().ExecuteContext(ctx))
}

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "phenoloom",
		Short: "Check and run clinical phenotyping studies",
		Long: `Phenoloom checks a study that is written as YAML, runs its steps in parallel, and keeps
every result in a cache, so that a rerun computes only what has changed.

Exit codes: 0 success, 1 a step or an expectation failed, 2 the study or the command line is invalid,
3 verify found a difference.`,
		Version:       version.Full(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write machine-readable output")
	root.PersistentFlags().Func("log-level", "the minimum `level` that is logged: debug, info (the default), warn or error", a.setLogLevel)
	root.AddCommand(
		a.newInitCommand(),
		a.newRunCommand(),
		a.newCheckCommand(),
		a.newPlanCommand(),
		a.newVerifyCommand(),
		a.newDiffCommand(),
		a.newPackCommand(),
		a.newShowCommand(),
		a.newGraphCommand(),
		a.newStagesCommand(),
		a.newSchemaCommand(),
		a.newCacheCommand(),
		a.newWorkerCommand(),
	)
	a.addCompletion(root)
	return root
}

func (a *app) setLogLevel(name string) (err error) {
	if !slices.Contains([]string{"debug", "info", "warn", "error"}, name) {
		return errors.New("expected debug, info, warn or error")
	}
	a.logLevel, err = zerolog.ParseLevel(name)
	return err
}

// reportError prints err, and returns the exit code.
func (a *app) reportError(err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		a.printError("interrupted; finished steps are kept for the next run")
		return exitInterrupted
	}
	code := exitUsage
	if e, ok := errors.AsType[*exitError](err); ok {
		code, err = e.code, e.err
	}
	if diagnostics, ok := errors.AsType[schema.Diagnostics](err); ok {
		a.printDiagnostics(diagnostics)
	} else if err != nil {
		a.printError(err.Error())
	}
	return code
}

// printError writes message to standard error, in the same format as the progress log.
func (a *app) printError(message string) {
	if a.json {
		logger := a.newLogger()
		logger.Error().Msg(message)
	} else {
		fmt.Fprintln(a.stderr, "phenoloom:", sanitize(message))
	}
}
