package main

import (
	"bytes"
	"os"
	"testing"
)

// runCommandLine runs a command in this process, which also works under an emulator.
func runCommandLine(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	return newApp().executeArgs(t, args...)
}

func (a *app) executeArgs(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, log bytes.Buffer
	a.stdout, a.stderr = &out, &log
	root := a.newRootCommand()
	root.SetArgs(args)
	code = a.reportError(root.ExecuteContext(t.Context()))
	return code, out.String(), log.String()
}

func mustRun(t *testing.T, args ...string) (stdout string) {
	t.Helper()
	code, stdout, stderr := runCommandLine(t, args...)
	if code != 0 {
		t.Fatalf("phenoloom %v exits with %d\n%s%s", args, code, stderr, stdout)
	}
	return stdout
}

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, content, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
