package secure

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const secret = "0123456789abcdef"

func readSecretFrom(t *testing.T, content string, mode os.FileMode) (string, error) {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(path, mode); err != nil {
		t.Fatal(err)
	}
	got, err := ReadSecret(path)
	return string(got), err
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(secret+"\r\n", ""), "\x00") + "\x00"
	for _, content := range []string{secret, secret + "\n", "\ufeff" + secret + "\r\n", "\n \t" + secret + " \n\n", utf16} {
		if got, err := readSecretFrom(t, content, 0o400); got != secret || err != nil {
			t.Errorf("%q gave %q and %v", content, got, err)
		}
	}
}

func TestBadKeyFiles(t *testing.T) {
	for _, c := range []struct {
		content string
		mode    os.FileMode
		want    string
	}{
		{secret, 0o640, "other users can read"},
		{secret, 0o604, "other users can read"},
		{secret, 0o620, "other users can read or change"},
		{"", 0o600, "shorter than 16 bytes"},
		{secret[1:] + "\n\n", 0o600, "shorter than 16 bytes"},
		{strings.Repeat("k", maxKeyFile+1), 0o600, "longer than the limit"},
	} {
		if _, err := readSecretFrom(t, c.content, c.mode); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q with mode %v: got %v, want %q", c.content, c.mode, err, c.want)
		}
	}
}

func TestJobsStayOnOneLine(t *testing.T) {
	for job, want := range map[string]bool{
		"nightly nodes=3fa2c1": true, "työ": true, "": true, strings.Repeat("j", maxJob): true,
		"two\nlines": false, "\x1b[2J": false, "\xff": false, strings.Repeat("j", maxJob+1): false,
	} {
		if err := CheckJob(job); (err == nil) != want {
			t.Errorf("%.20q: got %v", job, err)
		}
	}
}

// Ends of different versions must derive the same identity. The value is that of
//
//	openssl kdf -keylen 32 -kdfopt digest:SHA256 -kdfopt key:0123456789abcdef -kdfopt info:ringcat-key/1 HKDF
func TestDerivationIsFixed(t *testing.T) {
	private, err := identity([]byte(secret))
	if got := hex.EncodeToString(private.Seed()); got != "dd6f4a63c3b3ba5a00ecafcad08dc36cc4472accf3b0d06a1cfbea7819305f77" || err != nil {
		t.Errorf("got the seed %s and %v", got, err)
	}
}
