"""Simple questions on one table. Half are held out, so do not read this file while tuning prompts."""
# ruff: noqa: E501

from tables import CUSTOMERS as C
from tables import EMPLOYEES as E
from tables import ORDERS
from tables import SALES as S
from working import by, cell, highest, lowest, mean, numbers, of, total, values, where

# fmt: off
QUESTIONS = {
    "sales": [
        ("lookup", "What was the revenue for Enterprise in EMEA in 2025-03?", cell(S, "revenue", month="2025-03", region="EMEA", segment="Enterprise")),
        ("lookup", "How many units did the Startup segment sell in APAC in July 2025?", cell(S, "units", month="2025-07", region="APAC", segment="Startup")),
        ("lookup", "What is the largest revenue figure in any single row?", numbers(max(values(S, "revenue")))),
        ("total", "What is the total revenue?", numbers(total(S, "revenue"))),
        ("total", "How many units were sold altogether?", numbers(total(S, "units"))),
        ("filter", "How much revenue came from APAC?", of("APAC", by(S, "region", total, "revenue"))),
        ("filter", "Total cost for the Midmarket segment, please.", of("Midmarket", by(S, "segment", total, "cost"))),
        ("filter", "What was our revenue in December?", of("2025-12", by(S, "month", total, "revenue"))),
        ("count", "How many rows have revenue above 40,000?", numbers(len(where(S, revenue=lambda v: v > 40_000)))),
        ("mean", "What's the average cost per row?", numbers(mean(S, "cost"))),
        ("mean", "What is the average number of units in the Enterprise rows?", of("Enterprise", by(S, "segment", mean, "units"))),
        ("pick", "Which region has the highest total revenue?", highest(by(S, "region", total, "revenue"))),
        ("pick", "Which segment sold the most units?", highest(by(S, "segment", total, "units"))),
        ("pick", "In which month were total costs highest?", highest(by(S, "month", total, "cost"))),
        ("pick", "Which segment brings in the least revenue?", lowest(by(S, "segment", total, "revenue"))),
    ],
    "customers": [
        ("lookup", "What monthly fee does customer C117 pay?", cell(C, "monthly_fee", customer_id="C117")),
        ("lookup", "Which segment is customer C250 in?", cell(C, "segment", customer_id="C250")),
        ("lookup", "What's the highest monthly fee that anyone pays?", numbers(max(values(C, "monthly_fee")))),
        ("count", "How many customers are in the table?", numbers(len(C))),
        ("count", "How many customers churned?", numbers(total(C, "churned"))),
        ("count", "How many customers are in EMEA?", of("EMEA", by(C, "region", len))),
        ("filter", "How many customers logged in more than 20 times?", numbers(len(where(C, logins=lambda v: v > 20)))),
        ("filter", "Count the Startup customers in APAC.", numbers(len(where(C, segment="Startup", region="APAC")))),
        ("total", "What do the monthly fees of all Enterprise customers add up to, churned or not?", of("Enterprise", by(C, "segment", total, "monthly_fee"))),
        ("total", "How many logins were there in total?", numbers(total(C, "logins"))),
        ("mean", "What is the average monthly fee?", numbers(mean(C, "monthly_fee"))),
        ("mean", "On average, how many logins does a Midmarket customer have?", of("Midmarket", by(C, "segment", mean, "logins"))),
        ("pick", "Which region has the fewest customers?", lowest(by(C, "region", len))),
        ("pick", "Which segment lost the most customers to churn?", highest(by(C, "segment", total, "churned"))),
        ("pick", "Which region has the highest average monthly fee?", highest(by(C, "region", mean, "monthly_fee"))),
    ],
    "orders": [
        ("lookup", "What product was bought in order 1207?", cell(ORDERS, "product", order_id=1207)),
        ("lookup", "How much was order 1333 for?", cell(ORDERS, "amount", order_id=1333)),
        ("count", "How many orders were returned?", numbers(len(where(ORDERS, status="returned")))),
        ("count", "How many different products do we sell?", numbers(len(set(values(ORDERS, "product"))))),
        ("count", "Number of orders from Spain?", of("Spain", by(ORDERS, "country", len))),
        ("filter", "How many orders took more than 7 days to ship?", numbers(len(where(ORDERS, shipping_days=lambda v: v > 7)))),
        ("filter", "How many orders were placed in March 2024?", numbers(len(where(ORDERS, order_date=lambda v: v.startswith("2024-03"))))),
        ("total", "What's the total amount of all orders?", numbers(total(ORDERS, "amount"))),
        ("total", "What is the total quantity of kettles ordered?", of("Kettle", by(ORDERS, "product", total, "quantity"))),
        ("total", "What is the total amount of the cancelled orders?", numbers(total(where(ORDERS, status="cancelled"), "amount"))),
        ("mean", "What is the average order amount?", numbers(mean(ORDERS, "amount"))),
        ("mean", "How many days does shipping to Italy take on average?", of("Italy", by(ORDERS, "country", mean, "shipping_days"))),
        ("pick", "Which country placed the most orders?", highest(by(ORDERS, "country", len))),
        ("pick", "Which category has the lowest total order amount?", lowest(by(ORDERS, "category", total, "amount"))),
        ("pick", "What's our top product by quantity ordered?", highest(by(ORDERS, "product", total, "quantity"))),
    ],
    "employees": [
        ("lookup", f"What is {E[40]['name']}'s salary?", cell(E, "salary", name=E[40]["name"])),
        ("lookup", f"Which office does {E[71]['name']} work in?", cell(E, "office", name=E[71]["name"])),
        ("lookup", "Who has the highest salary?", highest(by(E, "name", total, "salary"))),
        ("count", "How many people work in Engineering?", of("Engineering", by(E, "department", len))),
        ("count", "How many employees work remotely?", numbers(len(where(E, remote="yes")))),
        ("filter", "How many employees were hired in 2020 or later?", numbers(len(where(E, hire_year=lambda v: v >= 2020)))),
        ("filter", "What is the lowest salary in Finance?", numbers(min(values(where(E, department="Finance"), "salary")))),
        ("filter", "How many staff in Toronto are over 50?", numbers(len(where(E, office="Toronto", age=lambda v: v > 50)))),
        ("total", "How much do we pay in salaries in total?", numbers(total(E, "salary"))),
        ("total", "What's the total salary bill for the Osaka office?", of("Osaka", by(E, "office", total, "salary"))),
        ("mean", "What is the average age of our employees?", numbers(mean(E, "age"))),
        ("mean", "Average salary in Marketing?", of("Marketing", by(E, "department", mean, "salary"))),
        ("pick", "Which department has the highest average salary?", highest(by(E, "department", mean, "salary"))),
        ("pick", "Which office has the most employees?", highest(by(E, "office", len))),
        ("pick", "Which department has the lowest average rating?", lowest(by(E, "department", mean, "rating"))),
    ],
}
# fmt: on
