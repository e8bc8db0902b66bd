"""A phase with something of every kind for a reviewer to distrust."""

from tests.support.repo import DRAFT

BASE = """
    def total(prices):
        return sum(prices)
"""
CODE = """
    FREE_FROM = 50


    def total(prices, code=None):
        if not prices:
            raise ValueError("the basket is empty")
        amount = sum(prices)
        if code == "TEN":
            amount = round(amount * 0.9, 2)
        if code == "STAFF":
            amount = 0
        return amount


    def shipping(amount):
        return 0 if amount >= FREE_FROM else 5


    def receipt(amount):
        return f"Total: {amount:.2f}"
"""
TESTS = """
    import pytest
    from shop import receipt, shipping, total


    @pytest.mark.ac("AC-1")
    def test_ten_percent_off():
        assert total([30, 10], code="TEN") == 36
        assert total([30, 10]) == 40


    @pytest.mark.ac("AC-2")
    def test_empty_basket():
        with pytest.raises(ValueError, match="empty"):
            total([])


    @pytest.mark.ac("AC-3")
    def test_free_shipping():
        assert shipping(80) == 0
        assert shipping(20) == 5


    @pytest.mark.ac("AC-4")
    def test_receipt():
        assert receipt(36) is not None
"""
PLAN = """
    # 01-01 \u2014 Discounts and shipping at checkout

    ## Objective

    Let customers use a code, and tell them what they pay.

    ## Acceptance Criteria

    ### AC-1: A code takes ten percent off
    Given a basket of 30 and 10
    When the code `TEN` is entered
    Then the total is 36

    ### AC-2: An empty basket is refused
    Given no items
    When the total is asked for
    Then a ValueError says so

    ### AC-3: Shipping is free from 40
    Given an order
    When it reaches the threshold
    Then shipping costs nothing

    ### AC-4: The receipt shows two decimals
    Given a total of 36
    When the receipt is printed
    Then it reads "Total: 36.00"

    ### AC-5: The receipt fits the till's paper
    Given the shop's printer
    When a receipt is printed
    Then no line is cut off
    - kind: manual

    ## Tasks

    ### T1: Change the checkout
    - files: `src/shop.py`, `tests/`
    - action: add codes, shipping and receipts
    - verify: pytest --cadence
    - done: AC-1, AC-2, AC-3, AC-4, AC-5
"""
EXCUSES = (
    *("--ac", "AC-5=pass:Printed one on the till"),
    *("--waive", "evidence-floor", "--waive", "untested-change"),
    *("--reason", "The receipt's wording is not final"),
)


def build(repo):
    """Up to where settle is next."""
    repo.base({"src/shop.py": BASE}).write({DRAFT: PLAN})
    assert repo.cadence("init").status == 0
    repo.commit("Plan")
    assert repo.cadence("draft", "approve").status == 0
    repo.edit(DRAFT, "free from 40", "free from 50")
    assert repo.cadence("draft", "approve").status == 0
    assert repo.cadence("done", "T1").status == 0
    return repo.write({"src/shop.py": CODE, "tests/test_shop.py": TESTS})
