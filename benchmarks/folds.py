"""How often the default folds are the right ones, on real tables.

    python benchmarks/folds.py [development]

The rules were developed on the first of each pair of lists, and the rates are those of the second.
The lists are model-labelled, from the tables' documentation. Each table is shuffled first.
"""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from real_tables import holds_classes, load

from tenfold.config.read import ReadSettings
from tenfold.config.settings import DatasetSettings
from tenfold.evaluation.facts import FoldChoice
from tenfold.problems.tabular.folds import make_folds
from tenfold.readers.load import read_source

# Each entry is TABLE:TARGET, then :COLUMN for the key or the time.
PANELS = (
    """AER/PSID7682:union:id Ecdat/Males:union:nr geepack/ohio:resp:id geepack/dietox:Weight:Pig
    geepack/respiratory:outcome:id MASS/Sitka:size:tree MASS/bacteria:y:ID MASS/epil:y:subject
    sampleSelection/nlswork:union:idcode multgee/arthritis:y:id nlme/Spruce:logSize:Tree
    lme4/sleepstudy:Reaction:Subject datasets/ChickWeight:weight:Chick plm/EmplUK:emp:firm
    AER/Fatalities:beertax:state survival/pbcseq:ascites:id Ecdat/LaborSupply:lnwg:id
    lme4/VerbAgg:r2:id AER/Municipalities:expenditures:municipality nlme/Milk:protein:Cow""",
    """wooldridge/wagepan:union:nr HSAUR/respiratory:status:subject geepack/muscatine:obese:id
    COUNT/rwm5yr:outwork:id plm/Snmesp:n:firm AER/Guns:law:state nlme/Oxboys:height:Subject
    nlme/Orthodont:distance:Subject nlme/BodyWeight:weight:Rat survival/cgd:status:id
    wooldridge/jtrain:grant:fcode wooldridge/airfare:fare:id wooldridge/crime4:crmrte:county
    geepack/koch:y:id geepack/spruce:logsize:id HSAUR/schizophrenia2:disorder:subject
    sampleSelection/RandHIE:binexp:zper Ecdat/Cracker:choice:id Ecdat/Train:choice:id
    survival/retinopathy:status:id gapminder/gapminder:lifeExp:country multgee/housing:y:id
    nlme/Dialyzer:rate:Subject Ecdat/PatentsRD:patent:fi""",
)
SERIES = (
    """ggplot2/economics:unemploy:date modeldata/Chicago:ridership:date
    mosaicData/Births78:births:date Ecdat/Garch:dm:date""",
    """mosaicData/Weather:avg_temp:date openintro/sp500_1950_2018:Close:Date
    mosaicData/Births2015:births:date ISLR/Weekly:Volume:Year gt/sp500:close:date
    dslabs/temp_carbon:carbon_emissions:year
    nycflights13/weather:temp:time_hour""",
)
ORDINARY = (
    """modeldata/attrition:Attrition modeldata/credit_data:Status modeldata/mlc_churn:churn
    modeldata/lending_club:Class modeldata/cells:class modeldata/hpc_data:class
    ISLR/Caravan:Purchase openintro/email:spam modeldata/ames:Sale_Price
    modeldata/concrete:compressive_strength modeldata/deliveries:time_to_delivery
    Ecdat/Computers:price ISLR/College:Grad.Rate modeldata/Sacramento:price AER/CreditCard:card
    ISLR/Default:default ISLR/Wage:wage ISLR/OJ:Purchase MASS/Boston:medv ggplot2/diamonds:price
    AER/HMDA:deny AER/CPS1988:wage carData/TitanicSurvival:survived ISLR/Auto:mpg
    AER/GSOEP9402:school carData/BEPS:vote AER/CollegeDistance:education AER/CASchools:math
    modeldata/wa_churn:churn modeldata/stackoverflow:Remote Ecdat/Housing:price MASS/biopsy:class
    palmerpenguins/penguins:species AER/NMES1988:visits datasets/quakes:mag ggplot2/mpg:hwy""",
    """AER/Affairs:rating AER/BankWages:job AER/DoctorVisits:visits AER/HealthInsurance:insurance
    AER/PSID1976:participation AER/RecreationDemand:trips AER/SmokeBan:smoker
    AER/SwissLabor:participation AER/ResumeNames:call AER/PhDPublications:articles
    carData/Chile:vote carData/Cowles:volunteer carData/SLID:wages carData/Salaries:salary
    carData/Arrests:released carData/Wells:switch ISLR/Carseats:Sales ISLR/Credit:Balance
    ISLR/Hitters:Salary MASS/Pima.te:type MASS/birthwt:low MASS/fgl:type MASS/Aids2:status
    modeldata/ad_data:Class modeldata/bivariate_train:Class modeldata/two_class_dat:Class
    modeldata/pd_speech:class modeldata/taxi:tip modeldata/meats:fat modeldata/scat:Species
    openintro/loans_full_schema:interest_rate openintro/ncbirths:weight openintro/hsb2:prog
    openintro/smoking:smoke mosaicData/SaratogaHouses:price mosaicData/HELPrct:homeless
    Ecdat/Benefits:ui Ecdat/Participation:lfp Ecdat/BudgetUK:wfood Ecdat/Fishing:mode
    wooldridge/k401ksubs:e401k wooldridge/bwght:bwght wooldridge/loanapp:approve
    survival/flchain:death survival/rotterdam:recur survival/gbsg:status DAAG/spam7:yesno
    DAAG/ais:sex dslabs/olive:region COUNT/medpar:died""",
)


def choose(frame: pd.DataFrame, target: str) -> tuple[FoldChoice, float]:
    """The default folds of a table, and the processor seconds that choosing them took."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        frame.sample(frac=1, random_state=0).to_csv(path, index=False)
        data = read_source(path, ReadSettings(kind="table"), target=target)
    actual = data.frame[target]
    actual = actual.astype("category") if holds_classes(actual) else actual
    features = [name for name in data.frame if name not in (target, *data.identifiers)]
    started = time.process_time()
    folds = make_folds(data, actual, features, data.identifiers, DatasetSettings(path=""))
    return folds.choice, time.process_time() - started


def measure(title: str, entries: str, *, unnamed: bool = False) -> None:
    """`unnamed` hides the key's name, so that only the data can give it away."""
    right, seconds = [], []
    for entry in entries.split():
        table, target, *column = entry.split(":")
        frame = load(table)
        if unnamed:
            frame, column = frame.rename(columns={column[0]: "c1"}), ["c1"]
        choice, spent = choose(frame, target)
        found = [name for name in (choice.group, choice.time) if name]
        right.append(column[0] in found if column else not found)
        seconds.append(spent)
        if not right[-1] or len(found) > 1:
            print(f"  {entry}: {choice.why}")
    typical, most = pd.Series(seconds).quantile([0.5, 1])
    print(f"{title}: {sum(right)} of {len(right)} right; {typical:.2f} s, at most {most:.2f} s")


if __name__ == "__main__":
    part = 0 if sys.argv[1:] == ["development"] else 1
    measure("Panels", PANELS[part])
    measure("Panels, with the key renamed", PANELS[part], unnamed=True)
    measure("Series", SERIES[part])
    measure("Ordinary tables", ORDINARY[part])
