"""Backups that leave the host: to an S3 server on loopback, and to a git repository."""

import base64
import gzip
import os
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress

import boto3
import pyrage
import pytest
from moto.server import ThreadedMotoServer

from kenning import settings
from kenning.backups import archives, keeping
from tests.operations.helpers import PASSPHRASE, certificate, fetch, free_port

SECRET_KEY = "made-up-secret-key"
TEXT = "The quokka cluster is in the basement."


def s3_settings(endpoint):
    return {
        "KENNING_BACKUP_TO": "s3://backups/team",
        "KENNING_BACKUP_PASSPHRASE": PASSPHRASE,
        "KENNING_BACKUP_S3_ENDPOINT": endpoint,
        "KENNING_BACKUP_S3_ACCESS_KEY": "made-up-access-key",
        "KENNING_BACKUP_S3_SECRET_KEY": SECRET_KEY,
    }


@pytest.fixture
def s3(monkeypatch):
    """A client of a server with no buckets."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    fetch(f"http://127.0.0.1:{port}/moto-api/reset", "POST")  # its buckets outlive it
    keys = {"aws_access_key_id": "made-up", "aws_secret_access_key": "made-up", "region_name": "us-east-1"}
    yield boto3.client("s3", endpoint_url=f"http://127.0.0.1:{port}", **keys)
    server.stop()


def test_a_backup_to_s3_is_in_the_age_format_and_restores_on_a_new_host(s3, shell, owner, tmp_path):
    chosen = s3_settings(s3.meta.endpoint_url)
    owner.write(TEXT)
    assert "NoSuchBucket" in shell.run("backup", "now", expect=1, **chosen).output
    assert "NoSuchBucket" in owner.browser().get("/backups").text
    s3.create_bucket(Bucket="backups")
    stale = f"20200101T000000Z-hourly-{shell.json('backup', 'now')['name'][-8:]}.db.gz.001of002.age"
    for key in (f"team/{stale}", "team/notes.txt"):
        s3.put_object(Bucket="backups", Key=key, Body=b"x")
    name = shell.json("backup", "now", **chosen)["name"]

    keys = [each["Key"] for each in s3.list_objects_v2(Bucket="backups")["Contents"]]
    assert keys == [f"team/{name}.db.gz.age", "team/notes.txt"]
    stored = s3.get_object(Bucket="backups", Key=keys[0])["Body"].read()
    assert stored.startswith(b"age-encryption.org/v1\n-> scrypt ")
    assert TEXT.encode() in gzip.decompress(pyrage.passphrase.decrypt(stored, PASSPHRASE))

    new_host = chosen | {"KENNING_HOME": str(tmp_path / "new")}
    assert [each["name"] for each in shell.json("backup", "list", **new_host)["backups"]] == [name]
    wrong = new_host | {"KENNING_BACKUP_PASSPHRASE": "another passphrase"}
    assert "passphrase does not open" in shell.run("backup", "restore", name, expect=1, **wrong).output
    assert shell.json("backup", "restore", name, **new_host)["holds"]["memories"] == 1
    assert TEXT.encode() in (tmp_path / "new" / "kenning.db").read_bytes()


def test_backups_in_s3_follow_the_store_into_encryption(s3, shell, core, owner, tmp_path):
    chosen = s3_settings(s3.meta.endpoint_url)
    s3.create_bucket(Bucket="backups")
    owner.write(TEXT)
    name = shell.json("backup", "now", **chosen)["name"]
    core.close()
    chosen["KENNING_PASSPHRASE"] = "that of the store"
    assert shell.json("admin", "encrypt", **chosen)["left"] == []
    [stored] = s3.list_objects_v2(Bucket="backups")["Contents"]
    assert stored["Key"].startswith(f"team/{name}.key-") and stored["Key"].endswith(".age")
    assert shell.json("backup", "restore", name, **chosen, KENNING_HOME=str(tmp_path / "new"))["holds"]["memories"] == 1
    assert TEXT.encode() not in (tmp_path / "new" / "kenning.db").read_bytes()


def test_a_large_backup_goes_to_git_in_parts_and_pruning_drops_its_branches(shell, core, owner, tmp_path, monkeypatch):
    def git(*words):
        return subprocess.check_output(["git", "-C", tmp_path / "backups.git", *words], text=True).split()

    (tmp_path / "backups.git").mkdir()
    git("init", "--quiet", "--bare")
    owner.write(TEXT)
    monkeypatch.setattr(archives, "PART_BYTES", shell.json("backup", "now")["bytes"] * 2 // 3)
    chosen = {"KENNING_BACKUP_TO": str(tmp_path / "backups.git"), "KENNING_BACKUP_PASSPHRASE": PASSPHRASE}
    name = shell.json("backup", "now", **chosen)["name"]
    branches = [f"kenning-backups/{name}.db.gz.00{part}of002.age" for part in (1, 2)]
    assert git("branch") == branches
    restored = shell.json("backup", "restore", name, **chosen, KENNING_HOME=str(tmp_path / "new"))
    assert restored["holds"]["memories"] == 1

    for year in (2020, 2021):
        git("branch", f"kenning-backups/{year}0101T000000Z-hourly-{name[-8:]}.db.gz.age", branches[0])
    for variable, value in chosen.items():
        monkeypatch.setenv(variable, value)
    assert keeping.back_up(settings.load(home=core.settings.home), "hourly") is None
    assert git("branch") == [f"kenning-backups/20210101T000000Z-hourly-{name[-8:]}.db.gz.age", *branches]


@pytest.mark.parametrize("kind", ["s3", "git"])
def test_a_destination_that_is_down_is_named_without_its_secrets(shell, core, owner, agent, kind):
    local, address = shell.json("backup", "now")["name"], f"127.0.0.1:{free_port()}"
    chosen = s3_settings(f"http://{address}")
    if kind == "git":
        chosen = {
            "KENNING_BACKUP_TO": f"http://bot:{SECRET_KEY}@{address}/b.git",
            "KENNING_BACKUP_PASSPHRASE": PASSPHRASE,
        }
    said = shell.run("backup", "now", expect=1, **chosen).output
    assert address in said
    assert SECRET_KEY not in said + (core.settings.home / "backup-state.json").read_text()
    assert "kenning_backup_failing 1.0" in agent.send("GET", "/api/v1/metrics").text
    shell.run("backup", "verify", local, **chosen)


@pytest.fixture
def proxy(s3, tmp_path, monkeypatch):
    """Whatever it is asked for, it plays `s3.localhost` with TLS, and passes on to the S3 server."""
    s3.create_bucket(Bucket="backups")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate(tmp_path, "DNS:s3.localhost"))
    upstream, asked = ("127.0.0.1", int(s3.meta.endpoint_url.rpartition(":")[2])), []

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            inner = tls.wrap_socket(self.request, server_side=True)
            with inner, socket.create_connection(upstream) as outer, suppress(OSError):
                while (ready := select.select([inner, outer], [], [], 60)[0]) and (data := ready[0].recv(65536)):
                    data = data.replace(b"Host: s3.", b"Host: ")  # or the server takes s3 for a bucket
                    (outer if ready[0] is inner else inner).sendall(data)

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "chain.pem"))
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads, server.asked = True, asked
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        server.address = f"127.0.0.1:{server.server_address[1]}"
        yield server
        server.shutdown()


def test_s3_is_reached_through_https_proxy_with_its_password(proxy, s3, shell):
    port = free_port()
    chosen = s3_settings(f"https://s3.localhost:{port}") | {"HTTPS_PROXY": f"http://bot:made%40up@{proxy.address}"}

    name = shell.json("backup", "now", **chosen)["name"]

    assert [each["Key"] for each in s3.list_objects_v2(Bucket="backups")["Contents"]] == [f"team/{name}.db.gz.age"]
    assert proxy.asked[0].startswith(f"CONNECT s3.localhost:{port} ")
    assert f"Basic {base64.b64encode(b'bot:made@up').decode()}" in proxy.asked[0]


def test_loopback_and_no_proxy_go_round_it(proxy, s3, shell):
    shell.json("backup", "list", **s3_settings(s3.meta.endpoint_url), HTTP_PROXY=proxy.address)
    unusual = s3.meta.endpoint_url.replace("127.0.0.1", "[::ffff:127.0.0.1]")  # not known as loopback
    shell.json("backup", "list", **s3_settings(unusual), HTTP_PROXY=proxy.address, NO_PROXY="*")
    assert proxy.asked == []
