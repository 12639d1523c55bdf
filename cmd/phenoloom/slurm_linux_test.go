package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A slurmCluster is a real Slurm installation with two single-core nodes, on loopback.
type slurmCluster struct {
	dir   string
	env   []string
	nodes map[string]*exec.Cmd
}

const slurmConfig = `ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port0}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={dir}/munge.sock
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=4
StateSaveLocation={dir}/state
SlurmdSpoolDir={dir}/%n
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/%n.pid
SlurmdTimeout=9
MessageTimeout=5
ReturnToService=2
SlurmdParameters=config_overrides
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={port1} CPUs=1
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={port2} CPUs=1
PartitionName=test Nodes=n1,n2 Default=YES State=UP
`

func startSlurmCluster(t testing.TB) *slurmCluster {
	host, err := getLoopbackHost()
	for _, program := range []string{"/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "sbatch"} {
		_, lookErr := exec.LookPath(program)
		err = errors.Join(err, lookErr)
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	must(t, err)
	currentUser, err := user.Current()
	must(t, err)
	dir, err := os.MkdirTemp("", "slurm") //nolint:usetesting // the path of a socket must be short
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	replacements := []string{"{host}", host, "{user}", currentUser.Username, "{dir}", dir}
	for i := range 3 {
		replacements = append(replacements, fmt.Sprintf("{port%d}", i), findFreePort(t))
	}
	must(t, os.WriteFile(dir+"/slurm.conf", []byte(strings.NewReplacer(replacements...).Replace(slurmConfig)), 0o600))
	must(t, os.WriteFile(dir+"/munge.key", []byte(rand.Text()+rand.Text()), 0o600))

	s := &slurmCluster{dir: dir, env: append(os.Environ(), "SLURM_CONF="+dir+"/slurm.conf"), nodes: map[string]*exec.Cmd{}}
	s.startDaemon(t, "munged", "--foreground", "--force", "--socket="+dir+"/munge.sock", "--key-file="+dir+"/munge.key",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	waitUntil(t, "munged listens", func() bool { return fileExists(dir + "/munge.sock") })
	s.startDaemon(t, "slurmctld", "-D")
	for _, node := range []string{"n1", "n2"} {
		s.nodes[node] = s.startDaemon(t, "slurmd", "-D", "-N", node)
	}
	waitUntil(t, "both nodes are idle", func() bool {
		out, _ := s.newCommand("sinfo", "--noheader", "--Node", "--format=%t").Output() // it fails until the controller is up
		return string(out) == "idle\nidle\n"
	})
	return s
}

// getLoopbackHost returns the name of this host. The daemons listen on its address, which must be loopback.
func getLoopbackHost() (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	address, err := net.ResolveIPAddr("ip4", host)
	if err == nil && !address.IP.IsLoopback() {
		err = fmt.Errorf("%s is %s, which is not a loopback address", host, address)
	}
	short, _, _ := strings.Cut(host, ".")
	return short, err
}

func findFreePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port
}

func (s *slurmCluster) newCommand(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.SysProcAttr = s.env, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (s *slurmCluster) startDaemon(t testing.TB, program string, args ...string) *exec.Cmd {
	log, err := os.CreateTemp(s.dir, program)
	must(t, err)
	defer log.Close()
	cmd := s.newCommand(filepath.Join("/usr/sbin", program), args...)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // a test may have killed it already
		if t.Failed() {
			output, _ := os.ReadFile(log.Name())
			t.Logf("%s %s:\n%s", program, args, output)
		}
	})
	return cmd
}

// listQueued returns the ids of the array elements that have not ended.
func (s *slurmCluster) listQueued(t testing.TB) []string {
	out, err := s.newCommand("squeue", "--noheader", "--array", "--format=%i").Output()
	must(t, err)
	return strings.Fields(string(out))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func waitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timeout waiting until", description)
		}
	}
}
