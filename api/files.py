"""A person's private files."""

from typing import Annotated

from pydantic import BaseModel, Field

from kenning import web
from kenning.api.internal import INTERNAL
from kenning.api.routing import Reply, Routes
from kenning.client.mirror_files import BATCH_FILES, MAX_FILES
from kenning.fields import Name, ProjectKey
from kenning.memory import file_following, files
from kenning.memory.files import Change, Digest, FilePath
from kenning.store.files import State

routes = Routes("files")


class Changes(BaseModel):
    machine: Name
    changes: list[Change] = Field(max_length=BATCH_FILES)


class FolderChanges(Changes):
    project: ProjectKey | None = Field(default=None, description="For a memory folder.")
    agent: Name | None = Field(default=None, description="Without a project: whose files these are.")
    follow: bool = Field(default=False, description="Offer its skills and commands, and get the approved ones.")
    skip: list[FilePath] = Field(default=[], max_length=MAX_FILES, description="Files that the machine cannot take.")
    left_behind: dict[FilePath, Annotated[int, Field(ge=0, le=10**9)]] = Field(
        default={}, max_length=MAX_FILES, description=f"By skill, how many files the machine cannot send. {INTERNAL}"
    )
    had: dict[FilePath, Digest] = Field(
        max_length=MAX_FILES, description="The SHA-256 of each file when this machine last agreed with the server."
    )


class Saved(Reply):
    refused: list[str] = Field(description="Files that hold a secret, and were not stored.")


class SyncedFiles(Saved):
    write: dict[str, str] = Field(description="The text of each file that the machine lacks.")
    delete: list[str]
    resend: list[str] = Field(description="Files whose text the server does not have.")
    more: bool = Field(description="Whether another call would bring more to write.")


class FileQuery(BaseModel):
    project: ProjectKey | None = Field(default=None, description="For a memory folder. The other files have none.")
    path: FilePath | None = None


class OneFile(FileQuery):
    path: FilePath


class OneVersion(OneFile):
    version: int | None = None


class FileOut(Reply):
    path: str
    version: int
    deleted: bool
    size: int
    machine: str
    at: str
    state: State | None = Field(description="For a skill or a command that follows you: what you decided.")


class Files(Reply):
    files: list[FileOut]
    waiting: int = Field(description="How many changes to skills and commands wait for you.")


class FileText(Reply):
    file: FileOut
    text: str


class ErasedVersions(Reply):
    erased: int


@routes.post("/files")
def save(body: Changes) -> Saved:
    """Add versions of your instruction files, skills, subagents and commands."""
    return Saved(refused=files.save(web.core(), web.actor(), body.machine, body.changes))


@routes.post("/files/sync")
def sync(body: FolderChanges) -> SyncedFiles:
    """Merge a machine's copy of a memory folder, or of an agent's files. Where both changed, both texts are kept."""
    return SyncedFiles.model_validate(files.sync(web.core(), web.actor(), files.Copy(**dict(body))))


@routes.get("/files")
def index(query: FileQuery) -> Files:
    """The latest version of each of your files or, given a path, that file's versions."""
    found = files.listing(web.core(), web.actor(), query.project, query.path)
    waiting = file_following.count_waiting(web.core(), web.actor())
    return Files(files=[FileOut.model_validate(each) for each in found], waiting=waiting)


@routes.get("/files/text")
def text(query: OneVersion) -> FileText:
    """One version of a file, by default the last that had a text."""
    version, content = files.read(web.core(), web.actor(), query.project, query.path, query.version)
    return FileText(file=FileOut.model_validate(version), text=content)


@routes.delete("/files")
def erase(query: OneFile) -> ErasedVersions:
    """Erase every version of a file or folder. People only."""
    return ErasedVersions(erased=files.erase(web.core(), web.actor(), query.project, query.path))
