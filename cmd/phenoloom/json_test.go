package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestEveryCommandWritesJSON fails for a new command until it is listed here.
func TestEveryCommandWritesJSON(t *testing.T) {
	t.Chdir(t.TempDir())
	const study = "version: 1\nsteps:\n  a: {stage: simulate, kind: trajectories, subjects: 10}\n"
	if err := os.WriteFile("s.yaml", []byte(study), 0o600); err != nil {
		t.Fatal(err)
	}
	commandLines := []string{
		"init", "init trajectories new", "check s.yaml", "plan s.yaml", "run s.yaml", "verify s.yaml", "diff s.lock s.lock",
		"show s.yaml a", "graph s.yaml", "pack s.yaml", "stages", "stages read", "schema", "cache info", "cache gc", "cache check",
	}
	for _, commandLine := range commandLines {
		if printed := mustRun(t, append(strings.Fields(commandLine), "--json")...); !json.Valid([]byte(printed)) {
			t.Errorf("%s --json prints\n%s", commandLine, printed)
		}
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		name := strings.TrimPrefix(cmd.CommandPath(), "phenoloom ")
		if !cmd.Hidden && !cmd.HasSubCommands() && !slices.ContainsFunc(commandLines, func(commandLine string) bool { return strings.HasPrefix(commandLine, name) }) {
			t.Errorf("command %s is not tested", name)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newApp().newRootCommand())

	var line struct{ Level, Message string }
	code, _, log := runCommandLine(t, "stages", "nothing", "--json")
	if err := json.Unmarshal([]byte(log), &line); err != nil || code != exitUsage || line.Level != "error" || !strings.Contains(line.Message, `unknown stage "nothing"`) {
		t.Errorf("invalid command line: exit code %d, log %s", code, log)
	}
}
