//go:build unix

package script

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs cmd, and then kills all of its descendant processes.
//
// They share a process group with a watchdog, which kills the group when its stdin reaches EOF.
// That happens when this function returns, and also if this process is killed.
func runWithChildren(cmd *exec.Cmd) error {
	watchdog := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0")
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	watchdogStdin, err := watchdog.StdinPipe()
	if err != nil {
		return err
	}
	if err := watchdog.Start(); err != nil {
		return err
	}
	defer func() { _, _ = watchdogStdin.Close(), watchdog.Wait() }() // the watchdog always exits by its own SIGKILL
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	return cmd.Run()
}
