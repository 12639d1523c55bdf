package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// startPostgres starts a server on loopback that stops with the test, and returns its address, which has a password.
func startPostgres(t *testing.T) string {
	t.Helper()
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // the pattern is valid
	if len(programs) == 0 && os.Getenv("CI") == "true" {
		t.Fatal("PostgreSQL is not installed")
	} else if len(programs) == 0 {
		t.Skip("PostgreSQL is not installed")
	}
	directory, err := os.MkdirTemp("", "postgres") //nolint:usetesting // another user cannot enter the parent of t.TempDir
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(directory)) })
	must(t, os.WriteFile(filepath.Join(directory, "password"), []byte(postgresPassword), 0o644))
	attributes := &syscall.SysProcAttr{}
	if os.Getuid() == 0 { // PostgreSQL does not run as root
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chown(directory, nobody, nobody))
	}
	newCommand := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(programs[0]), name), args...)
		cmd.Dir, cmd.SysProcAttr = directory, attributes
		return cmd
	}
	if output, err := newCommand("initdb", "-D", "data", "-U", "analyst", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	must(t, listener.Close())
	// The server's defaults differ from the settings that the reader needs.
	server := newCommand("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F",
		"-c", "TimeZone=Asia/Tokyo", "-c", "DateStyle=German", "-c", "extra_float_digits=-3")
	must(t, server.Start())
	t.Cleanup(func() { must(t, errors.Join(server.Process.Signal(syscall.SIGINT), server.Wait())) })

	address := "postgresql://analyst:" + postgresPassword + "@127.0.0.1:" + port + "/postgres"
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := executePostgres(t, address, "SELECT 1"); err == nil {
			return address
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

const postgresPassword = "s3cret-passphrase"

func executePostgres(t *testing.T, address, statements string) error {
	connection, err := pgconn.Connect(t.Context(), address)
	if err != nil {
		return err
	}
	return errors.Join(connection.Exec(t.Context(), statements).Close(), connection.Close(t.Context()))
}
