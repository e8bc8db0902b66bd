"""A small FastAPI and SQLAlchemy service, before and after it learns to lend its books."""

MODELS = """\
from sqlalchemy import ForeignKey
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    pass


class Book(Base):
    __tablename__ = "books"
    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str]
    copies: Mapped[int]
"""
LOAN = """

class Loan(Base):
    __tablename__ = "loans"
    id: Mapped[int] = mapped_column(primary_key=True)
    book_id: Mapped[int] = mapped_column(ForeignKey("books.id"))
    reader: Mapped[str]
"""
API = """\
from fastapi import Depends, FastAPI, HTTPException, Request
from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from library import models

app = FastAPI()


class NewBook(BaseModel):
    title: str
    copies: int


def database(request: Request):
    with Session(request.app.state.engine) as session:
        yield session


def find_book(session, book_id):
    book = session.get(models.Book, book_id)
    if book is None:
        raise HTTPException(404, "no such book")
    return book


@app.post("/books", status_code=201)
def add_book(new: NewBook, session: Session = Depends(database)):
    book = models.Book(title=new.title, copies=new.copies)
    session.add(book)
    session.commit()
    return {"id": book.id}


@app.get("/books/{book_id}")
def show_book(book_id: int, session: Session = Depends(database)):
    book = find_book(session, book_id)
    return {"title": book.title, "available": book.copies}
"""
LENDING = """

def count_loans(session, condition):
    return session.scalar(select(func.count(models.Loan.id)).where(condition))


@app.post("/books/{book_id}/loans", status_code=201)
def lend(book_id: int, reader: str, session: Session = Depends(database)):
    book = find_book(session, book_id)
    if count_loans(session, models.Loan.book_id == book.id) >= book.copies:
        raise HTTPException(409, "every copy is out")
    if count_loans(session, models.Loan.reader == reader) >= 3:
        raise HTTPException(403, "too many loans")
    loan = models.Loan(book_id=book.id, reader=reader)
    session.add(loan)
    session.commit()
    return {"id": loan.id, "reader": loan.reader}


@app.delete("/loans/{loan_id}")
def give_back(loan_id: int, days: int, session: Session = Depends(database)):
    session.delete(session.get(models.Loan, loan_id))
    session.commit()
    return {"fine": max(0, days - 14) * 25}
"""
CONFTEST = """\
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import create_engine

from library.api import app
from library.models import Base


@pytest.fixture
def client(tmp_path):
    app.state.engine = create_engine(f"sqlite:///{tmp_path}/library.db")
    Base.metadata.create_all(app.state.engine)
    with TestClient(app) as client:
        yield client
    app.state.engine.dispose()
"""
OLD_TESTS = """\
import pytest


@pytest.mark.parametrize("copies", range(40))
def test_a_book_is_shown(client, copies):
    client.post("/books", json={"title": "Emma", "copies": copies})
    assert client.get("/books/1").json() == {"title": "Emma", "available": copies}
"""
NEW_TESTS = """\
import pytest


def stock(client, copies):
    client.post("/books", json={"title": "Emma", "copies": copies})


def lend(client, reader="ann"):
    return client.post("/books/1/loans", params={"reader": reader})


@pytest.mark.ac("AC-1")
def test_a_book_is_lent(client):
    stock(client, 1)
    assert lend(client).json() == {"id": 1, "reader": "ann"}


@pytest.mark.ac("AC-2")
def test_a_loan_takes_a_copy(client):
    stock(client, 5)
    lend(client)
    assert client.get("/books/1").json()["available"] == 4


@pytest.mark.ac("AC-3")
def test_the_last_copy_is_lent_once(client):
    stock(client, 1)
    lend(client)
    refused = lend(client, "bob")
    assert (refused.status_code, refused.json()) == (409, {"detail": "every copy is out"})


@pytest.mark.ac("AC-4")
def test_a_reader_has_a_limit(client):
    stock(client, 9)
    assert [lend(client).status_code for _ in range(4)] == [201, 201, 201, 403]


@pytest.mark.ac("AC-5")
def test_a_return_frees_the_copy(client):
    stock(client, 1)
    lend(client)
    assert client.delete("/loans/1", params={"days": 14}).json() == {"fine": 0}
    assert client.get("/books/1").json()["available"] == 1


@pytest.mark.ac("AC-6")
def test_a_late_return_is_fined(client):
    stock(client, 1)
    lend(client)
    assert client.delete("/loans/1", params={"days": 16}).json() == {"fine": 50}
"""
CRITERIA = [
    ("a book in stock", "a reader borrows it", "the loan names the reader"),
    ("a book in stock", "a reader borrows it", "fewer copies are available"),
    ("a book whose copies are all out", "another reader asks for it", "the loan is refused"),
    ("a reader at the limit of loans", "the reader asks for more", "the loan is refused"),
    ("a loan", "the book comes back in time", "its copy is available without a fine"),
    ("a loan", "the book comes back late", "each late day is fined"),
]
DRAFT = (
    "---\ntier: standard\n---\n# Loans\n\n## Objective\n\nLend books.\n\n## Acceptance Criteria\n"
)
for number, (given, when, then) in enumerate(CRITERIA, 1):
    DRAFT += f"\n### AC-{number}: Loans\nGiven {given}\nWhen {when}\nThen {then}\n"
DRAFT += """
## Tasks

### T1: Lend and take back
- files: `library/`
- action: add loans
- verify: pytest --cadence
- done: AC-1, AC-2, AC-3, AC-4, AC-5, AC-6
"""

BASE = {
    "pytest.ini": "[pytest]\npythonpath = .\ntestpaths = tests\n",
    "library/__init__.py": "",
    "library/models.py": MODELS,
    "library/api.py": API,
    "tests/conftest.py": CONFTEST,
    "tests/test_books.py": OLD_TESTS,
}
_COUNTING_LOANS = "book.copies - count_loans(session, models.Loan.book_id == book.id)}"
WORK = {
    "library/models.py": MODELS + LOAN,
    "library/api.py": API.replace("book.copies}", _COUNTING_LOANS) + LENDING,
    "tests/test_loans.py": NEW_TESTS,
}
