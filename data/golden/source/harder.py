"""Questions that take more than one operation, an untidy file, a document or a refusal."""
# ruff: noqa: E501

from statistics import correlation, linear_regression, median, stdev

from tables import CUSTOMERS as C
from tables import EMPLOYEES as E
from tables import FIELDS, ORDERS
from tables import HARVESTS as H
from tables import REPAIRS as R
from tables import SALES as S
from working import by, cell, highest, lowest, mean, numbers, of, shares, total, values, where


def quarter(month):
    return f"Q{(int(month[5:7]) + 2) // 3}"


def growth(rows):
    return total(where(rows, month="2025-12"), "revenue") / total(where(rows, month="2025-01"), "revenue") - 1


def margin(rows):
    return 1 - total(rows, "cost") / total(rows, "revenue")


def revenue_per_customer(key):
    customers = by(C, key, len)
    return {name: revenue / customers[name] for name, revenue in by(S, key, total, "revenue").items()}


MONTHLY = by(S, "month", total, "revenue")
QUARTERLY = by(S, lambda row: quarter(row["month"]), total, "revenue")
KEPT = where(C, churned=0)
LOST = by(where(C, churned=1), lambda row: quarter(row["churn_month"]), len)
YIELDS = {field: tonnes / FIELDS[field] for field, tonnes in by(H, "Field", total, "Tonnes").items()}
BOTH, CHART, REFUSAL = "sales customers", {"charts": 1}, {"unanswerable": True}

# fmt: off
QUESTIONS = {
    "trend": [
        ("sales", "By what percentage did total revenue grow from January to December?", shares(growth(S))),
        ("sales", "Which region's revenue grew fastest, in percent, from January to December?", highest(by(S, "region", growth))),
        ("sales", "How much more revenue did Q4 bring than Q1, in dollars?", numbers(QUARTERLY["Q4"] - QUARTERLY["Q1"])),
        ("sales", "Fit a straight line to total monthly revenue. By how many dollars does it rise each month?", numbers(linear_regression(range(12), list(MONTHLY.values())).slope)),
        ("customers", "In which quarter did the most customers cancel?", highest(LOST)),
        ("orders", "Which month had the highest total order amount?", highest(by(ORDERS, lambda row: row["order_date"][:7], total, "amount"))),
    ],
    "join": [
        (BOTH, "Divide each segment's sales revenue by its number of customers, churned or not. What is the figure for Enterprise?", of("Enterprise", revenue_per_customer("segment"))),
        (BOTH, "Which region has the lowest sales revenue per customer, counting all customers?", lowest(revenue_per_customer("region"))),
        (BOTH, "What is the total sales revenue of the segment that has the most churned customers?", numbers(total(where(S, segment=highest(by(C, "segment", total, "churned"))["label"][0]), "revenue"))),
        (BOTH, "How many units were sold in the region with the fewest customers?", numbers(total(where(S, region=lowest(by(C, "region", len))["label"][0]), "units"))),
        ("farm", "Which field gave the most tonnes per hectare?", highest(YIELDS)),
        ("farm", "How many tonnes were harvested from fields larger than 10 hectares?", numbers(total(where(H, Field=lambda name: FIELDS[name] > 10), "Tonnes"))),
    ],
    "statistics": [
        ("employees", "What is the Pearson correlation between age and salary?", numbers(correlation(values(E, "age"), values(E, "salary")))),
        ("employees", "What is the median salary?", numbers(median(values(E, "salary")))),
        ("employees", "In a simple linear regression of salary on age, what is the slope?", numbers(linear_regression(values(E, "age"), values(E, "salary")).slope)),
        ("orders", "What is the sample standard deviation of the order amounts?", numbers(stdev(values(ORDERS, "amount")))),
        ("orders", "What percentage of Furniture orders were returned?", shares(len(where(ORDERS, category="Furniture", status="returned")) / len(where(ORDERS, category="Furniture")))),
        ("customers", "What is the correlation between logins and churned?", numbers(correlation(values(C, "logins"), values(C, "churned")))),
    ],
    "messy": [
        ("repairs", "What did the repairs cost in total?", numbers(total(R, "Cost"))),
        ("repairs", "How many repair tickets are there?", numbers(len(R))),
        ("repairs", "What did the most expensive repair cost?", numbers(max(values(R, "Cost")))),
        ("repairs", "Which workshop had the highest total cost?", highest(by(R, "Workshop", total, "Cost"))),
        ("repairs", "How much was spent on repairs in February?", numbers(total(where(R, Date=lambda day: day.month == 2), "Cost"))),
        ("repairs", "How many hours does a repair take on average, where the hours are known?", numbers(mean(R, "Hours"))),
    ],
    "workbook": [
        ("farm", "How many tonnes were harvested in all?", numbers(total(H, "Tonnes"))),
        ("farm", "Which crop had the largest harvest?", highest(by(H, "Crop", total, "Tonnes"))),
        ("farm", "How many hectares do the fields cover together?", numbers(sum(FIELDS.values()))),
        ("farm", "How many tonnes were harvested in August?", numbers(total(where(H, Date=lambda day: day.month == 8), "Tonnes"))),
    ],
    "lookup": [
        ("repairs", "What did ticket T-0077 cost?", cell(R, "Cost", Ticket="T-0077")),
        ("sales", "What were the units and the revenue for Midmarket in North America in May?", numbers(*(total(where(S, segment="Midmarket", region="NA", month="2025-05"), column) for column in ("units", "revenue")))),
    ],
    "definition": [
        (BOTH, "How many active customers do we have?", numbers(len(where(KEPT, logins=lambda v: v >= 5)))),
        (BOTH, "How many key accounts are there?", numbers(len(where(KEPT, monthly_fee=lambda v: v >= 1000)))),
        (BOTH, "What is our MRR?", numbers(total(KEPT, "monthly_fee"))),
        (BOTH, "How many customers are dormant?", numbers(len(where(KEPT, logins=lambda v: v < 5)))),
        (BOTH, "What was the churn rate in Q4?", shares(LOST["Q4"] / (len(KEPT) + LOST["Q4"]))),
        (BOTH, "How many dollars was 2025 revenue above or below its target?", numbers(total(S, "revenue") - 3_500_000)),
        (BOTH, "What is the gross margin of the Startup segment?", shares(margin(where(S, segment="Startup")))),
    ],
    "chart": [
        ("sales", "Chart monthly revenue, and say which month was highest.", CHART | highest(MONTHLY)),
        ("orders", "Draw a bar chart of total amount by category. Which category is the largest?", CHART | highest(by(ORDERS, "category", total, "amount"))),
        ("employees", "Plot a histogram of ages, and give the median age.", CHART | numbers(median(values(E, "age")))),
        ("sales", "Make two separate charts, revenue by region and units by region, and give the total units for EMEA.", {"charts": 2} | numbers(total(where(S, region="EMEA"), "units"))),
    ],
    "unanswerable": [
        ("sales", "What was the revenue in 2019?", REFUSAL),
        ("sales", "Which salesperson closed the most deals?", REFUSAL),
        ("customers", "What is the average satisfaction score of our customers?", REFUSAL),
        ("orders", "What share of orders were paid by credit card?", REFUSAL),
        ("employees", "How many sick days did the Support department take?", REFUSAL),
    ],
}
# fmt: on
